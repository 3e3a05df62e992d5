# The look that all pictures share. Labels come from the data file, never from a script, because
# gnuplot runs what a script holds between backquotes.

# Okabe and Ito's colours, which stay apart with any colour blindness.
array Palette[7] = [0x56B4E9, 0xCC79A7, 0x009E73, 0xE69F00, 0x0072B2, 0xD55E00, 0x444444]
array Shapes[7] = [15, 13, 5, 9, 7, 11, 3]
ink = 0x222222
muted = 0x666666
faint = 0xE2E2E2
alarm = 0xD55E00
face = "sans-serif"
small = face . ",8.5"
letter_width = 7.2  # In pixels, like all sizes here.
line_height = 16
# For a phone, a page asks for its first picture once more, without the caption.
narrow = exists("format") && format eq "narrow"
narrow_width = 440

set encoding utf8
set datafile separator tab
data = name . ".dat"
stats data index "text" using (heading = strcol(1), subheading = strcol(2), \
    caption = strcol(3), caption_lines = $4) nooutput
stats data index "series" using 0 nooutput
if (narrow) { caption = ""; caption_lines = 0 }
series = STATS_records
array Series[series]
array Slot[series]
stats data index "series" using (Series[$0 + 1] = strcol(1), Slot[$0 + 1] = int($2)) nooutput
color(s) = Palette[Slot[s] % |Palette| + 1]
shape(s) = Shapes[(Slot[s] + Slot[s] / |Palette|) % |Shapes| + 1]

# Each script sets width and height, and then says @begin_picture.
entry_width(text) = 36 + letter_width * strlen(text)
# The key has room for a few entries beside the series. A picture with more sets `further_keys`.
key_width = (sum [s = 1:series] entry_width(Series[s])) + (exists("further_keys") ? 80 * further_keys : 0)
header = 92 + line_height * int(key_width / (narrow ? 200 : 540))
footer = 18 + line_height * caption_lines
across(pixels) = real(pixels) / width
up(pixels) = real(pixels) / height
down(pixels) = 1 - up(pixels)

# Without `format`, as in `gnuplot NAME.plt`, it writes NAME.png; with it, to stdout.
destination = exists("format") ? "" : "set output name . '.png'"
terminal = exists("format") && format ne "png" ? "svg dynamic fontscale 1.3" : "pngcairo"
begin_picture = "eval 'set terminal ' . terminal . ' noenhanced size width, height " . \
    "font face . \",10\" background rgb \"white\"'; eval destination; " . \
    "set label heading at screen across(16), down(22) font face . ',13' tc rgb ink; " . \
    "set label subheading at screen across(16), down(46) tc rgb muted; " . \
    "set label caption at screen across(16), up(footer - 14) font small tc rgb muted"

# gnuplot's own key wraps by the plot's width, not the picture's, so this one is made of labels.
unset key
key_x = 22
key_y = 70
add_to_key = "if (key_x + entry_width(entry) > width) { key_x = 22; key_y = key_y + line_height }; " . \
    "set label entry at screen across(key_x), down(key_y) offset 0.9, -0.15 font small tc rgb ink " . \
    "point pt entry_shape ps 1.2 lw 1.5 lc rgb entry_color; key_x = key_x + entry_width(entry)"
# `eval key(...)` adds an entry; its text is an expression, such as "Series[1]".
key(text, mark, rgb) = sprintf("entry = %s; entry_shape = %d; entry_color = %d; eval add_to_key", \
    text, mark, rgb)
series_key(s, mark) = key(sprintf("Series[%d]", s), mark, color(s))
square = 5

set border 3 lc rgb muted
set tics nomirror out scale 0.5 font small tc rgb ink
set style fill solid noborder
set errorbars 0.5
set style line 100 lc rgb faint lw 1
