"""The stages that know what a head looks like."""
