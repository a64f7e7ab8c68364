"""What knows neither Git nor agents: text, files on disk, secrets and results."""
