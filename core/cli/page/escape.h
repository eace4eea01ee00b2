/* Text on its way into a document, on standard output. Control characters are spelt out, as on a terminal. */
#ifndef NEAP_CLI_PAGE_ESCAPE_H
#define NEAP_CLI_PAGE_ESCAPE_H

/** For an element's content, or a quoted attribute. */
void cli_put_html(const char *text);
/** For a place within one line of GitHub's Markdown. It makes no link, mention or emoji either. */
void cli_put_markdown(const char *text);

#endif
