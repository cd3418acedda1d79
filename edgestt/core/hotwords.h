/* Hot words, as a sorted list of texts. Texts that begin alike lie side by side, so the list serves as a trie
 * and takes two bytes to a letter. decoding/hotwords.py makes it. */
#pragma once

#include "common.h"

typedef struct {
    const uint8_t *texts;   /* In UTF-8, each with a zero byte after it. */
    const uint32_t *starts; /* Where each text begins. */
    const float *boosts;    /* For each text. */
    uint8_t *advances;      /* For each byte of `texts`: the part of a boost that is paid once it has been heard. */
    uint32_t count;
} HotWords;

/* The first text that begins with the `length` bytes heard so far. With a length of 0, nothing has been heard. */
typedef struct {
    uint32_t text, length;
} HotMatch;

/* The match after so many more bytes. Its length is 0 if no text goes on in that way. */
HotMatch hot_extend(const HotWords *hot_words, HotMatch match, const uint8_t *bytes, uint32_t count);

float hot_advance(const HotWords *hot_words, HotMatch match);

/* 0 unless the match is a whole text. */
float hot_boost(const HotWords *hot_words, HotMatch match);
