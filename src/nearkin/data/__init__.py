"""The plain values that every other part passes around. They import no reader."""
