"""nearkin beside its peers. Run `make bench`; docs/speed.md gives the method."""
