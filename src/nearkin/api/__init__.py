"""`sweep_k`, and the result that it shares with `nearkin sweep`."""
