{% macro dollars(cents) %}({{ cents }} / 100){% endmacro %}
