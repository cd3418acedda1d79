#include "hotwords.h"

#include <math.h>

/* Part of a boost is paid letter by letter, to keep the word in the beam. Much more would let the mere start of a hot
 * word push the right text out. */
#define LARGEST_ADVANCE 6.0f
#define ADVANCE_UNIT (LARGEST_ADVANCE / UINT8_MAX)

static const char *text_of(const HotWords *hot_words, uint32_t text) {
    return (const char *)hot_words->texts + hot_words->starts[text];
}

/* How a text sorts against the bytes of a match and those that follow them. */
static int compare(const HotWords *hot_words, uint32_t text, HotMatch match, const uint8_t *bytes, uint32_t count) {
    int order = strncmp(text_of(hot_words, text), text_of(hot_words, match.text), match.length);
    return order ? order : strncmp(text_of(hot_words, text) + match.length, (const char *)bytes, count);
}

HotMatch hot_extend(const HotWords *hot_words, HotMatch match, const uint8_t *bytes, uint32_t count) {
    if (memchr(bytes, 0, count)) return (HotMatch){0};
    uint32_t low = match.text, high = hot_words->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare(hot_words, middle, match, bytes, count) < 0) low = middle + 1;
        else high = middle;
    }
    if (low == hot_words->count || compare(hot_words, low, match, bytes, count)) return (HotMatch){0};
    return (HotMatch){low, match.length + count};
}

float hot_advance(const HotWords *hot_words, HotMatch match) {
    return ADVANCE_UNIT * hot_words->advances[hot_words->starts[match.text] + match.length - 1];
}

float hot_boost(const HotWords *hot_words, HotMatch match) {
    return text_of(hot_words, match.text)[match.length] ? 0 : hot_words->boosts[match.text];
}

/* From the last text to the first, so that a shared beginning gets the largest advance of all that share it. */
EXPORT void edgestt_hot_words_set_advances(const HotWords *hot_words) {
    for (uint32_t number = hot_words->count; number-- > 0;) {
        const char *text = text_of(hot_words, number);
        const size_t length = strlen(text);
        uint8_t *advances = hot_words->advances + hot_words->starts[number];
        const float per_byte = fminf(fmaxf(hot_words->boosts[number], 0), LARGEST_ADVANCE) / ADVANCE_UNIT / length;
        for (size_t i = 0; i + 1 < length; i++) advances[i] = (uint8_t)fminf(ceilf(per_byte * (i + 1)), UINT8_MAX);
        if (number + 1 == hot_words->count) continue;
        const char *next = text + length + 1;
        const uint8_t *next_advances = advances + length + 1;
        for (size_t i = 0; i < length && text[i] == next[i]; i++)
            if (next_advances[i] > advances[i]) advances[i] = next_advances[i];
    }
}
