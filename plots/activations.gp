# The error of each implementation's tanh and sigmoid against the input, in a panel each.
# Points: panel, series, input, error, declared error.

array Panel[2] = ["tanh", "sigmoid"]
columns = narrow ? 1 : 2
panel_height = narrow ? 290 : 440
width = narrow ? narrow_width : 1100
height = header + 2 / columns * panel_height + footer
@begin_picture

set xrange [-12:12]
set yrange [-1.15 * largest:1.15 * largest]
set xtics 4
set format y "%.1e"
set xzeroaxis lt 1 lc rgb muted
set grid xtics ytics ls 100
set xlabel "input" tc rgb ink
set ylabel "error" tc rgb ink
of(p, s) = $1 == p && $2 == s ? $3 : NaN
do for [s = 1:series] { eval series_key(s, square) }

set multiplot
do for [p = 1:2] {
    left = (p - 1) % columns * width / columns
    top = header + (p - 1) / columns * panel_height
    set lmargin at screen across(left + 100)
    set rmargin at screen across(left + width / columns - 20)
    set tmargin at screen down(top + 24)
    set bmargin at screen down(top + panel_height - 62)
    set label Panel[p] at screen across(left + 100), down(top + 10) tc rgb ink
    plot for [s = 1:series] data index "points" using (of(p, s)):4 with lines lw 1.5 lc rgb color(s), \
        for [s = 1:series] for [sign = -1:1:2] data index "points" using (of(p, s)):(sign * $5) \
            with lines dt 2 lc rgb color(s)
    unset label
}
unset multiplot
