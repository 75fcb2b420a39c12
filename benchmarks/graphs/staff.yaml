# What `../northwind.yaml` leaves out of Northwind: the employees, and the orders that they sold.
tables:
  employees.csv:
    entities:
      employee: {type: Employee, key: "{employeeID}", name: "{firstName} {lastName}",
                 properties: [title, birthDate, hireDate, address, city, country, homePhone, extension]}
      manager: {type: Employee, key: "{reportsTo}"}
    types: {birthDate: date, hireDate: date}
    missing: ["NULL"]
    facts:
      - {subject: employee, relation: REPORTS_TO, object: manager}
  orders.csv:
    entities:
      employee: {type: Employee, key: "{employeeID}"}
    facts:
      - {subject: employee, relation: SOLD, object: order}
