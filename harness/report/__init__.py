"""One report model, and each way of rendering it."""
