\ Open some of three depots, and serve each of four shops from one that is open and has room.
Minimize
 cost: 40 open_north + 55 open_east + 35 open_south
   + 4 north_1 + 9 north_2 + 14 north_3 + 16 north_4
   + 11 east_1 + 3 east_2 + 5 east_3 + 12 east_4
   + 17 south_1 + 12 south_2 + 8 south_3 + 2 south_4
Subject To
 shop_1: north_1 + east_1 + south_1 = 1
 shop_2: north_2 + east_2 + south_2 = 1
 shop_3: north_3 + east_3 + south_3 = 1
 shop_4: north_4 + east_4 + south_4 = 1
 room_north: 6 north_1 + 4 north_2 + 7 north_3 + 5 north_4 - 12 open_north <= 0
 room_east: 6 east_1 + 4 east_2 + 7 east_3 + 5 east_4 - 18 open_east <= 0
 room_south: 6 south_1 + 4 south_2 + 7 south_3 + 5 south_4 - 12 open_south <= 0
Binary
 open_north open_east open_south
 north_1 north_2 north_3 north_4 east_1 east_2 east_3 east_4 south_1 south_2 south_3 south_4
End
