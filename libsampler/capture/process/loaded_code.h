/* Tells handler/code_survey.h what code the process has. */
#pragma once

/* Before sampling starts, and for each library that is loaded later. Takes the loader's lock. */
void loaded_code_update(void);
