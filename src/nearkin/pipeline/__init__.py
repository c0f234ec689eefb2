"""What the DVC stages share: their params, and the files they hand on."""
