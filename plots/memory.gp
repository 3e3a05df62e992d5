# Cache memory stacked by part. A darker shade of an implementation's colour is an earlier part.
# Points: row, series, weights, scratch, workspace, measured, MXNet's formula, text.

set xrange [0:most * 1.04]
set rmargin at screen 1 - across(210)
array Part[3] = ["weights", "scratch", "workspace"]
array Shade[3] = [1.0, 0.55, 0.22]
edge(p) = sum [i = 1:p] column(2 + i)
clipped(value) = value < most * 1.04 ? value : most * 1.04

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
do for [p = 1:3] { eval key("Part[p]", square, 0x010101 * int(255 - 170 * Shade[p])) }
eval key("'measured'", 12, ink)
set label "| MXNet's formula" at screen across(key_x - 4), down(key_y) font small tc rgb ink

plot for [p = 1:3] data index "points" \
        using (0):1:(edge(p - 1)):(edge(p)):(place($1, $2) - half):(place($1, $2) + half): \
            (color(int($2))) \
        with boxxyerror fs solid Shade[p] lc rgb variable, \
    data index "points" using 7:($1 - 0.46):(0):(0.92) \
        with vectors nohead lw 2 lc rgb ink, \
    data index "points" using (clipped($6)):(place($1, $2)) \
        with points pt 12 ps 1.1 lw 1.5 lc rgb ink
