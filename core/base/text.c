/* Comparing words. */
#include <neap/text.h>

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 100,
    MOST_EDITS = 3,
};

bool neap_same(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

bool neap_has_prefix(const char *text, const char *prefix)
{
    return !prefix || strncmp(text ? text : "", prefix, strlen(prefix)) == 0;
}

static bool alike(char a, char b)
{
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *last = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], last[j]) + 1, last[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                row[j] = least(row[j], before[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *neap_suggest(const char *word, const char *const *known, size_t count)
{
    size_t length = word ? strlen(word) : 0;
    if (length == 0 || length > LONGEST_WORD)
        return NULL;
    const char *best = NULL;
    size_t too_far = least((length + 1) / 3, MOST_EDITS) + 1;
    for (size_t i = 0; i < count; i++) {
        size_t other = known[i] ? strlen(known[i]) : 0;
        size_t gap = other > length ? other - length : length - other;
        size_t distance = other == 0 || other > LONGEST_WORD || gap >= too_far
                              ? too_far
                              : edit_distance(word, length, known[i], other);
        if (distance < too_far) {
            best = known[i];
            too_far = distance;
        }
    }
    return best;
}
