# One figure for each case and implementation: bars, or dots on a logarithmic or crowded axis.
# Points: row, series, value, low, high, text.

if (logarithmic) {
    set logscale x
    set format x "%g"
    set xrange [least / 2:most * (spread ? (most / least) ** 0.12 * 2 : 2)]
} else {
    set xrange [0:most * (narrow ? 1.2 : 1.12)]
}
if (exists("limit")) {
    set arrow from first limit, graph 0 to first limit, graph 1 nohead lc rgb alarm lw 2 dt 2
    set label "limit" at first limit, graph 1 center offset 0, 0.6 font small tc rgb alarm
}
of(s, value) = $2 == s ? value : NaN
# Reading a NaN as a number would drop the line, and with it the word "skipped".
text_at(high) = strcol(high) ne "NaN" ? column(high) : logarithmic ? least / 2 : 0

bars = spread && !logarithmic
do for [s = 1:series] { eval series_key(s, bars ? square : shape(s)) }
if (bars) {
    plot for [s = 1:series] data index "points" \
            using (of(s, $3)):1:(0):3:(place($1, s) - half):(place($1, s) + half) \
            with boxxyerror lc rgb color(s), \
        data index "points" using 3:(place($1, $2)):4:5 \
            with xerrorbars ps 0 lc rgb ink, \
        data index "points" using (text_at(5)):(place($1, $2)):6 \
            with labels left offset 0.6, 0 font small tc rgb ink
} else {
    plot for [s = 1:series] data index "points" using (of(s, $3)):(place($1, s)):4:5 \
            with xerrorbars ps 0 lc rgb color(s), \
        for [s = 1:series] data index "points" using (of(s, $3)):(place($1, s)) \
            with points pt shape(s) lc rgb color(s), \
        data index "points" using (spread ? text_at(5) : NaN):(place($1, $2)):6 \
            with labels left offset 1, 0 font small tc rgb ink
}
