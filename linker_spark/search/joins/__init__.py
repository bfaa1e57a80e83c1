"""The joins strategy, for a graph that no host can hold.

Pairs are split into groups. In each round, one scan of the edge table (`scan`) answers the requests of all
groups, and Spark sends each group its edges (`exchange`). A group searches the part of the graph that it
holds (`group`), with the same kernel as the broadcast strategy, and works out what its open pairs need
next (`planner`). The node table is read twice: for the terms before, and for the names after (`nodes`).
"""
