\ File written by HiGHS .lp file handler
max
 obj: +3 x0 +2 x1 + [ -8 x0 * x1  ]/2  +1
st
 r0: +1 x0 +1 x1 <= +1
bounds
 x0 <= 1
 x1 <= 1
bin
 x0
 x1
gen
semi
end
\ hopsolve: {"order": ["x0", "x1"], "names": ["a b", ["c", 1]], "rows": [["r0", "at most"]]}
