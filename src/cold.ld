/* Linux maps a program 64 KiB at a time, so code that never runs takes memory when it lies beside code that does.
   This moves such code to a section of its own. Each pattern matches part of a mangled name, and a pattern that
   matches too much or too little costs only memory. */
SECTIONS {
  .text.cold : {
    /* The other commands. */
    *(.text.*cli*diagnose* .text.*cli*manifest* .text.*cli*reissue* .text.*3cli6status* .text.*3cli4plan*)
    *(.text.*3cli3run* .text.*rehearsal* .text.*preview* .text.*3api3crd* .text.*clap_complete* .text.*help_template*)
    /* Regular expressions and JSONPath. */
    *(.text.*regex* .text.*aho_corasick* .text.*jsonpath* .text.*4pest*)
    /* Reports of faults. */
    *(.text.*backtrace* .text.*gimli* .text.*demangle* .text.*annotate_snippets* .text.*fmt..Debug*)
    /* Sorting long lists, of which there is a copy for each type. */
    *(.text.*sort6stable* .text.*smallsort*sort[48]_*)
    /* HTTP/2, which is only for several listed namespaces. */
    *(.text.*2h2* .text.*LT?h2..*)
    /* Members. */
    *(.text.*4plan6member*)
    /* What the compiler expects to be rare. */
    *(.text.unlikely.*)
  }
} INSERT AFTER .text;
