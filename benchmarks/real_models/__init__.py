"""Real models with real data, each fetched, trained or exported into a folder of its own."""
