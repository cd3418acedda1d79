/* A growing array, and a growing map from 64-bit keys to 32-bit values. Both start as all zeros. */
#pragma once

#include <stdlib.h>

#include "common.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *at;                                                                                  \
        uint32_t count, capacity;                                                                  \
    }

/* Evaluates to false if memory is short. */
#define PUSH(array, ...)                                                                           \
    (make_room((void **)&(array).at, (array).count, &(array).capacity, sizeof *(array).at) &&      \
     ((array).at[(array).count++] = (__VA_ARGS__), true))

enum { MOST_ENTRIES = 1 << 22 }; /* Past this, memory counts as short. */

static inline bool make_room(void **at, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity) return true;
    uint32_t wanted = count ? 2 * count : 64;
    void *grown = wanted <= MOST_ENTRIES ? reallocarray(*at, wanted, size) : NULL;
    if (!grown) return false;
    *at = grown;
    *capacity = wanted;
    return true;
}

static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15u;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9u;
    return value ^ value >> 32;
}

/* An entry counts only if it is of the map's own generation, so a new generation empties the map at once. */
typedef struct {
    uint64_t key;
    uint32_t value, generation;
} Entry;

typedef struct {
    Entry *entries;
    uint32_t count, capacity, cleared;
} Map;

#define ABSENT UINT32_MAX

static inline void map_clear(Map *map) {
    map->count = 0;
    map->cleared++;
}

static inline Entry *map_slot(const Map *map, uint64_t key) {
    uint32_t at = scramble(key) & (map->capacity - 1);
    while (map->entries[at].generation == map->cleared + 1 && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static inline uint32_t map_get(const Map *map, uint64_t key) {
    if (!map->count) return ABSENT;
    const Entry *entry = map_slot(map, key);
    return entry->generation == map->cleared + 1 ? entry->value : ABSENT;
}

/* The key must be new. Returns false if memory is short. */
static inline bool map_put(Map *map, uint64_t key, uint32_t value) {
    if (2 * map->count >= map->capacity) {
        Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 256, .cleared = map->cleared};
        grown.entries = grown.capacity <= MOST_ENTRIES ? calloc(grown.capacity, sizeof(Entry)) : NULL;
        if (!grown.entries) return false;
        for (uint32_t i = 0; i < map->capacity; i++)
            if (map->entries[i].generation == map->cleared + 1) *map_slot(&grown, map->entries[i].key) = map->entries[i];
        free(map->entries);
        *map = grown;
    }
    *map_slot(map, key) = (Entry){key, value, map->cleared + 1};
    map->count++;
    return true;
}
