/* Variables and functions that have the names of libc's, as ISO C allows. With -DLIBRARY they are
 * defined and used here; with -DPROGRAM they are used from main. */
extern int flock[100], stat, ftruncate, pause, kill;
double send(double value);
int count_up(void);

#ifdef LIBRARY
int flock[100] = {1, 2, 3}, stat = 4, ftruncate = 5, pause = 6, kill = 7;

double send(double value)
{
    return value / 2;
}

int getpid(void)
{
    __builtin_trap();
}

int count_up(void)
{
    return ++pause + ++flock[2] + stat + ftruncate + kill;
}
#endif

#ifdef PROGRAM
int main(void)
{
    double sum = 0;
    for (int i = 0; i < 20000000; i++)
        sum += send(3);
    return !(count_up() == 27 && flock[2] == 4 && pause == 7 && sum == 30000000);
}
#endif
