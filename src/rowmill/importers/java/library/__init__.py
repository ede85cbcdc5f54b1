"""The methods of Java's classes and Talend's routines, a family to a module."""
