"""From movers to a judgement of each: what is usual, the signed graph, and the network that reads it."""
