# The change in time of each case with its interval, over the band that counts as the same.
# Points: row, series (the verdict), change, low, high, threshold, text. All are percentages.

set xrange [least:most]
set format x "%+g%%"
set rmargin at screen 1 - across(narrow ? 24 : 220)
set arrow from first 0, graph 0 to first 0, graph 1 nohead lc rgb muted front

array Text[rows]
stats [*:*] [*:*] data index "points" using (Text[$1] = strcol(7), 0) nooutput
do for [r = 1:rows] {
    if (narrow) {
        set label Text[r] at screen 1, first r - 0.5 + 9.0 / row_height right offset -1, 0 \
            font small tc rgb ink front
    } else {
        set label Text[r] at graph 1, first r offset 1, 0 font small tc rgb ink
    }
}

band = 0xD5E8F5
do for [s = 1:series] { eval series_key(s, shape(s)) }
eval key("'within the threshold'", square, band)

plot data index "points" using (0):1:(-$6):6:($1 - 0.5):($1 + 0.5) \
        with boxxyerror lc rgb band, \
    for [s = 1:series] data index "points" using ($2 == s ? $3 : NaN):(middle($1)):4:5 \
        with xerrorbars pt shape(s) lw 1.5 lc rgb color(s)
