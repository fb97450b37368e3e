"""An Add, step by step: enrich, cut, describe, analyse, embed. The recipe says which rules made an index."""
