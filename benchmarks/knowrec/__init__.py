"""KnowRec on films that it has never seen."""
