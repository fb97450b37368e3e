"""From a TOML file to the units that it names."""
