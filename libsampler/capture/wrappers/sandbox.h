/* A process that installs a seccomp filter under which sampling cannot safely go on is
 * left alone from then on, and so are the programs that it starts. */
#pragma once

/* Just before the call, with its arguments. */
void sandbox_before_prctl(long option, long mode, long filter);
void sandbox_before_seccomp(long operation, long flags, long filter);
