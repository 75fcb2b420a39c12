"""The `neo4j` dialect: a parsed statement is compiled to closures, which run over a graph in memory."""
