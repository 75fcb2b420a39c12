"""Chat models, embedders and token counts."""
