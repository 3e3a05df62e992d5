# Throughput against arithmetic intensity, under what the machine reached on plain loops.
# Slopes: GB/s, text. Points: series, FLOP per byte, GFLOP/s, its own roof.
# Names: FLOP per byte of the number, FLOP per byte and GFLOP/s of the lowest point, text.

names_width = named ? 44 + letter_width * label_length : 0
width = 1000 + (names_width > 100 ? names_width - 100 : 0)
height = header + 520 + footer
@begin_picture

plot_width = width - 84 - 30 - names_width
plot_height = 520 - 52
set lmargin at screen across(84)
set rmargin at screen across(84 + plot_width)
set tmargin at screen down(header)
set bmargin at screen up(footer + 52)

array Bandwidth[slopes]
array Slope[slopes]
stats data index "slopes" using (Bandwidth[$0 + 1] = $1, Slope[$0 + 1] = strcol(2), 0) nooutput
stats data index "peak" using (peak_text = strcol(1), 0) nooutput
array Name[named + 1]
if (named) { stats data index "names" using (Name[$0 + 1] = strcol(4), 0) nooutput }

set logscale xy
set format xy "%g"
set xrange [x_least:x_most]
set yrange [least:most]
set grid xtics ytics ls 100
set xlabel "arithmetic intensity (FLOP per byte from the level that limits the case)" tc rgb ink
if (slopes == 1) { set xlabel "arithmetic intensity (FLOP per byte of tensors)" }
set ylabel "throughput (GFLOP/s)" tc rgb ink
do for [power = -3:5] {
    if (x_most / x_least < 1e4) { set xtics add (2 * 10.0 ** power, 5 * 10.0 ** power) }
    set ytics add (2 * 10.0 ** power, 5 * 10.0 ** power)
}

# The slopes are named at their upper ends, above the peak, where no point can be. A name that would
# touch the one before goes a line higher.
pixels_across(ratio) = plot_width * log(ratio) / log(x_most / x_least)
free_from = 0
do for [s = 1:slopes] {
    ridge = peak / Bandwidth[s]
    dashes = s == slopes ? 2 : 1
    foot = least / Bandwidth[s] > x_least ? least / Bandwidth[s] : x_least
    set arrow from first foot, foot * Bandwidth[s] to first ridge, peak nohead back \
        lw 1.5 lc rgb muted dt dashes
    half_text = letter_width * strlen(Slope[s]) / 2
    raised = pixels_across(ridge / x_least) - half_text < free_from
    free_from = raised ? 0 : pixels_across(ridge / x_least) + half_text
    set label Slope[s] at first ridge, peak center offset 0, (raised ? 1.6 : 0.7) font small tc rgb muted
}
set label peak_text at graph 1, 1 right offset 0, 0.4 font small tc rgb ink

do for [n = 1:named] {
    set label sprintf("%d", n) at graph 1, 1 right offset 4, 0.6 - 1.05 * n font small tc rgb muted
    set label Name[n] at graph 1, 1 offset 5, 0.6 - 1.05 * n font small tc rgb ink
}
do for [s = 1:series] { eval series_key(s, shape(s)) }
if (slopes > 1) { eval key("'its own roof'", 1, ink) }

number_height = least * (most / least) ** (22.0 / plot_height)
plot peak with lines lw 2 lc rgb ink, \
    for [i = 1:named > 0] data index "names" using 1:(number_height):($2 - $1):($3 - number_height) \
        with vectors nohead lc rgb 0xBBBBBB, \
    for [i = 1:named > 0] data index "names" using 1:(least):(sprintf("%d", $0 + 1)) \
        with labels offset 0, 0.7 font small tc rgb ink, \
    for [i = 1:named > 0 && slopes > 1] data index "points" using 2:3:(0):($4 - $3) \
        with vectors nohead lc rgb 0xBBBBBB, \
    for [i = 1:slopes > 1] data index "points" using 2:4 \
        with points pt 1 ps (named ? 1.3 : 0.7) lw 1.5 lc rgb ink, \
    for [s = 1:series] data index "points" using ($1 == s ? $2 : NaN):3 \
        with points pt shape(s) ps (named ? 1.3 : 0.7) lc rgb color(s)
