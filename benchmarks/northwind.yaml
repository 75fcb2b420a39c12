# The graph that the Northwind queries were written for. As there, a column is text unless `types` says otherwise.
tables:
  categories.csv:
    entities:
      category: {type: Category, key: "{categoryID}", name: "{categoryName}", properties: all}
  suppliers.csv:
    entities:
      supplier: {type: Supplier, key: "{supplierID}", name: "{companyName}", properties: all}
  customers.csv:
    entities:
      customer: {type: Customer, key: "{customerID}", name: "{companyName}", properties: all}
  products.csv:
    entities:
      product: {type: Product, key: "{productID}", name: "{productName}", properties: all}
      supplier: {type: Supplier, key: "{supplierID}"}
      category: {type: Category, key: "{categoryID}"}
    types: {unitPrice: number, unitsInStock: number, unitsOnOrder: number, reorderLevel: number, discontinued: boolean}
    facts:
      - {subject: supplier, relation: SUPPLIES, object: product}
      - {subject: product, relation: PART_OF, object: category}
  orders.csv:
    entities:
      order: {type: Order, key: "{orderID}", name: "Order {orderID}", properties: all}
      customer: {type: Customer, key: "{customerID}"}
    facts:
      - {subject: customer, relation: PURCHASED, object: order}
  order-details.csv:
    entities:
      order: {type: Order, key: "{orderID}"}
      product: {type: Product, key: "{productID}"}
    types: {quantity: number}
    facts:
      - {subject: order, relation: ORDERS, object: product, properties: all}
