volatile int calls;

void in_plugin(void (*burn)(double milliseconds))
{
    burn(100);
    calls++;
}
