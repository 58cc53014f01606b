NAME: path4
COMMENT: hopsolve: {"names": ["a", ["b", 1], "\u003dc", "d"], "problem": "path", "start": "d"}
TYPE: TSP
DIMENSION: 4
EDGE_WEIGHT_TYPE: EUC_2D
NODE_COORD_SECTION
1 0 0
2 30 0
3 30 40
4 0 50
FIXED_EDGES_SECTION
1 3
-1
EOF
