"""The paper's trees of summaries, and the summarisers that write their nodes."""
