# A line for each implementation with its intervals, in a panel for each case of a sweep.
# Points: panel, series, x, value, low, high.

columns = panels == 1 || narrow ? 1 : panels == 2 || panels == 4 ? 2 : 3
lines = (panels + columns - 1) / columns
panel_height = lines == 1 && !narrow ? 440 : 290
below = slanted ? 92 : 62
above = 8 + line_height * label_lines
width = narrow ? narrow_width : columns == 3 ? 1260 : 1000
height = header + lines * panel_height + footer
@begin_picture

array Panel[panels]
stats data index "panels" using (Panel[$0 + 1] = strcol(1), 0) nooutput
array Tick[ticks]
array TickAt[ticks]
stats data index "ticks" using (Tick[$0 + 1] = strcol(2), TickAt[$0 + 1] = $1) nooutput
set xtics (Tick[1] TickAt[1])
do for [t = 2:ticks] { set xtics add (Tick[t] TickAt[t]) }
if (slanted) { set xtics rotate by 40 right }

if (x_logarithmic) {
    set logscale x
    set xrange [x_least / 1.15:x_most * 1.15]
} else {
    set xrange [x_least - (x_most - x_least) / 20.0:x_most + (x_most - x_least) / 20.0]
}
if (logarithmic) { set logscale y }
if (from_zero && !logarithmic) { set yrange [0:*] }
set format y "%g"
set xzeroaxis lt 1 lc rgb muted
set grid xtics ytics ls 100
set xlabel x_axis tc rgb ink
set ylabel axis tc rgb ink
of(p, s) = $1 == p && $2 == s ? $3 : NaN

do for [s = 1:series] { eval series_key(s, shape(s)) }
if (ideal) { set label "- - ideal" at screen across(key_x), down(key_y) font small tc rgb muted }

set multiplot
do for [p = 1:panels] {
    left = (p - 1) % columns * width / columns
    top = header + (p - 1) / columns * panel_height
    set lmargin at screen across(left + 84)
    set rmargin at screen across(left + width / columns - 20)
    set tmargin at screen down(top + above)
    set bmargin at screen down(top + panel_height - below)
    set label Panel[p] at screen across(left + 84), down(top + 10) font small tc rgb ink
    plot for [s = 1:series] data index "points" using (of(p, s)):4:5:6 \
            with yerrorlines pt shape(s) lw 1.5 lc rgb color(s), \
        data index "ticks" using 1:(ideal ? $1 / x_least : NaN) \
            with lines dt 2 lc rgb muted
    unset label
}
unset multiplot
