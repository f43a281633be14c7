# The report's page, carried in the library. Its scripts become one, in this order.
set(page ${CMAKE_CURRENT_LIST_DIR}/page)
set(scripts data.js view.js answer.js graph.js chips.js cores.js time.js main.js)
list(TRANSFORM scripts PREPEND ${page}/)
add_custom_command(
    OUTPUT ${carried}/report.js
    COMMAND ${CMAKE_COMMAND} -E cat ${scripts} > ${carried}/report.js
    DEPENDS ${scripts}
    VERBATIM)

tt_carry(tt_graph tt_report_html ${page}/report.html)
tt_carry(tt_graph tt_report_css ${page}/report.css)
tt_carry(tt_graph tt_report_js ${carried}/report.js)
