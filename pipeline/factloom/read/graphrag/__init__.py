"""The output of Microsoft GraphRAG, as documents that bring their own mentions and statements."""
