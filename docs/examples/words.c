/* Counts the words of random texts. `count_words` measures its text again at every letter. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXTS = 400, LENGTH = 8000 };

__attribute__((noinline)) static int count_words(char *text)
{
    int words = 0;
    for (size_t i = 1; i < strlen(text); i++) {
        words += text[i] == ' ' && text[i - 1] != ' ';
        text[i] = (char)toupper(text[i]);
    }
    return words;
}

int main(void)
{
    static char text[LENGTH + 1];
    int total = 0;
    for (int round = 0; round < TEXTS; round++) {
        for (int i = 0; i < LENGTH; i++)
            text[i] = (char)(rand() % 6 ? 'a' + rand() % 26 : ' ');
        total += count_words(text);
    }
    printf("%d words\n", total);
    return 0;
}
