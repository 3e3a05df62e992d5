# Cache memory stacked by part, in an implementation's colour: solid, pale, then hatched.
# Points: row, series, weights, scratch, workspace, measured, MXNet's formula, text.
# With `mxnet = 1` among the settings, a line marks that formula.

if (mxnet) {
    stats [*:*] [*:*] data index "points" using 7 nooutput
    most = STATS_max > most ? STATS_max : most
}
set xrange [0:most * 1.04]
set rmargin at screen 1 - across(210)
array Part[3] = ["weights", "scratch", "workspace"]
array Mark[3] = [square, square, 2]
array Grey[3] = [0x555555, 0xC4C4C4, 0x555555]
edge(p) = sum [i = 1:p] column(2 + i)

stats [*:*] [*:*] data index "points" using 0 nooutput
array Text[STATS_records]
array Height[STATS_records]
stats [*:*] [*:*] data index "points" \
    using (Text[$0 + 1] = strcol(8), Height[$0 + 1] = place($1, $2)) nooutput
do for [i = 1:|Text|] {
    set label Text[i] at graph 1, first Height[i] offset 1, 0 font small tc rgb ink
}
set label "declared / measured" at graph 1, 1 offset 1, 0.6 font small tc rgb muted

do for [s = 1:series] { eval series_key(s, square) }
do for [p = 1:3] { eval key("Part[p]", Mark[p], Grey[p]) }
eval key("'measured'", 12, ink)
if (mxnet) { eval key('"MXNet''s formula"', 1, ink) }

part = "data index 'points' using (0):(column(2 + p) > 0 ? $1 : NaN):(edge(p - 1)):(edge(p)):" . \
    "(place($1, $2) - half):(place($1, $2) + half):(color(int($2))) with boxxyerror lc rgb variable"
plot for [p = 1:1] @part fs solid 1, \
    for [p = 2:2] @part fs solid 0.35 border, \
    for [p = 3:3] @part fs pattern 1 border, \
    for [i = 1:mxnet] data index "points" using 7:($1 - 0.46):(0):(0.92) \
        with vectors nohead lw 2 lc rgb ink, \
    data index "points" using 6:(place($1, $2)) \
        with points pt 12 ps 1.1 lw 1.5 lc rgb ink
