# The look that all pictures share. Labels come from the data file, never from a script, because
# gnuplot runs what a script holds between backquotes.

# Okabe and Ito's colours, which stay apart with any colour blindness.
array Palette[7] = [0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0xD55E00, 0x56B4E9, 0x444444]
array Shapes[7] = [7, 5, 9, 13, 11, 15, 3]
ink = 0x222222
muted = 0x666666
faint = 0xE2E2E2
alarm = 0xD55E00
face = "sans-serif"
small = face . ",8.5"
letter_width = 7.2  # In pixels, like all sizes here.
line_height = 16

set encoding utf8
set datafile separator tab
data = name . ".dat"
stats data index "text" using (heading = strcol(1), subheading = strcol(2), \
    caption = strcol(3), caption_lines = $4) nooutput
stats data index "series" using 0 nooutput
series = STATS_records
array Series[series]
array Slot[series]
stats data index "series" using (Series[$0 + 1] = strcol(1), Slot[$0 + 1] = int($2)) nooutput
color(s) = Palette[Slot[s] % |Palette| + 1]
shape(s) = Shapes[(Slot[s] + Slot[s] / |Shapes|) % |Shapes| + 1]

# Each script sets width and height, and then says @begin_picture.
header = 92
footer = 18 + line_height * caption_lines
across(pixels) = real(pixels) / width
up(pixels) = real(pixels) / height
down(pixels) = 1 - up(pixels)

# Without `format`, as in `gnuplot NAME.plt`, it writes NAME.png; with it, to stdout.
destination = exists("format") ? "" : "set output name . '.png'"
terminal = exists("format") && format eq "svg" ? "svg dynamic fontscale 1.3" : "pngcairo"
begin_picture = "eval 'set terminal ' . terminal . ' noenhanced size width, height " . \
    "font face . \",10\" background rgb \"white\"'; eval destination; " . \
    "set label 1 heading at screen across(16), down(22) font face . ',13' tc rgb ink; " . \
    "set label 2 subheading at screen across(16), down(46) tc rgb muted; " . \
    "set label 3 caption at screen across(16), up(footer - 14) font small tc rgb muted; " . \
    "set key at screen across(8), down(60) left top horizontal maxrows 1 Left reverse " . \
    "samplen 1.5 width 1 font small"

set border 3 lc rgb muted
set tics nomirror out scale 0.5 font small tc rgb ink
set style fill solid noborder
set errorbars 0.5
set style line 100 lc rgb faint lw 1
