/* The style sheet of the HTML page. */
#ifndef NEAP_CLI_PAGE_STYLE_H
#define NEAP_CLI_PAGE_STYLE_H

extern const char cli_page_style[];

#endif
