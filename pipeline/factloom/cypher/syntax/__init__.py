"""Parse Cypher as Neo4j spells it into a tree."""
