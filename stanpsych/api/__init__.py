"""The functions that `import stanpsych` offers. Each command has one."""
