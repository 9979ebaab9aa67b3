"""The style, axes and marks that all figures share."""
