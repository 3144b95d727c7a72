"""The benchmark's measurements. tests/bench/run is their command line."""
