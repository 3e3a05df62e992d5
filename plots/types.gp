# Three panels for each case and type: speed-up and memory against f32, and the error against fp64.
# Points: row, series, speed-up, memory, error.

array Axis[3] = ["speed-up (times)", "memory (times)", "RMS error"]
panel_width = (width - left_margin - 10) / 3.0
of(s, value) = $2 == s ? value : NaN
do for [s = 1:series] { eval series_key(s, square) }

set multiplot
do for [p = 1:3] {
    set lmargin at screen across(left_margin + (p - 1) * panel_width)
    set rmargin at screen across(left_margin + p * panel_width - 24)
    set xlabel Axis[p] tc rgb ink
    stats [*:*] [*:*] data index "points" using (column(2 + p) > 0 ? column(2 + p) : 1) nooutput
    if (p < 3) {
        set xrange [0:(STATS_max > 1 ? STATS_max : 1) * 1.35]
        set xtics ceil(STATS_max / 2.0) * (narrow ? 1 : 0.5)
        set arrow 1 from first 1, graph 0 to first 1, graph 1 nohead lc rgb ink dt 2 front
        plot for [s = 1:series] data index "points" \
                using (of(s, column(2 + p))):1:(0):(column(2 + p)):(place($1, s) - half): \
                    (place($1, s) + half) with boxxyerror lc rgb color(s), \
            data index "points" using (column(2 + p) < 1 ? 1 : column(2 + p)):(place($1, $2)): \
                    (sprintf("%.2f", column(2 + p))) with labels left offset 0.4, 0 font small tc rgb ink
    } else {
        unset arrow 1
        set logscale x
        set xrange [1e-8:1]
        set xtics 1e-6, 1000
        set format x "%.0e"
        plot for [s = 1:series] data index "points" using (of(s, $5)):(place($1, s)) \
            with points pt square lc rgb color(s)
    }
    unset label
    unset object
}
unset multiplot
