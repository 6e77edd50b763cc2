"""The parts of `meshkit agent` that manage what agents are told."""
