from factloom.apps.cli import main

main()
