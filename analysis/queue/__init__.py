"""The job queue in the database. Services add to it and workers take from it; it knows neither."""
